# Copy this to .gitea/workflows/jtriage.yml, and set the repository's variable JTRIAGE_SOURCE and its
# secret JTRIAGE_TOKEN.
name: jtriage

on:
  schedule:
    - cron: "7,22,37,52 * * * *"

# Two runs at once could both answer the same post.
concurrency:
  group: jtriage

jobs:
  answer:
    runs-on: ubuntu-latest
    container: python:3.11
    timeout-minutes: 10
    steps:
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.JTRIAGE_SOURCE }}
      - run: jtriage bot --once --post --look-back 2d
        env:
          JTRIAGE_GITEA_URL: ${{ github.server_url }}
          JTRIAGE_GITEA_REPO: ${{ github.repository }}
          JTRIAGE_GITEA_TOKEN: ${{ secrets.JTRIAGE_TOKEN }}
