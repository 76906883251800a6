"""What is worked out from the stored reports, and kept so that no read has to work it out again.

A write only marks threads as stale, through the triggers of `store/derived_schema.py`. `catching_up` then
has `storing` make each one's rows anew.
"""
