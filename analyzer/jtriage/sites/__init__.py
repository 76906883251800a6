"""Says what the check of Jittor's that failed means. docs/error-sites.md describes the data."""
