"""Lists Jittor's error sites, and reaches them in real Jittor. See docs/error-sites.md."""
