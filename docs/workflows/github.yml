# Copy this to .github/workflows/jtriage.yml, and set the repository's variable JTRIAGE_SOURCE.
name: jtriage

on:
  schedule:
    - cron: "7,22,37,52 * * * *"
  workflow_dispatch:

permissions:
  issues: write

# Two runs at once could both answer the same post.
concurrency:
  group: jtriage

jobs:
  answer:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.JTRIAGE_SOURCE }}
      - run: jtriage bot --once --post --look-back 2d
        env:
          JTRIAGE_GITHUB_URL: ${{ github.api_url }}
          JTRIAGE_GITHUB_REPO: ${{ github.repository }}
          JTRIAGE_GITHUB_TOKEN: ${{ github.token }}
          JTRIAGE_GITHUB_USER: github-actions[bot]
