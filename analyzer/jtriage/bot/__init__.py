"""The forum bot. docs/bot.md describes what it does.

Polls and webhooks only say which threads to look at. A visit then reads the whole thread, works out
which replies it should have, and sends the difference, so repeated or reordered news does no harm.
"""
