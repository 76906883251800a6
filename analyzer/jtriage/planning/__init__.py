"""One recipe for a whole machine. docs/plan.md describes it. Nothing here is imported by other scans."""
