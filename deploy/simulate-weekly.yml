# Plays the scenarios against the real model once a week, and keeps the reports.
# Copy it to .github/workflows/ in a clone of Relay, and add the repository secret ANTHROPIC_API_KEY.
name: Weekly simulation

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: weekly-simulation

jobs:
  simulate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        include: # A cap is in US dollars, for all runs of that scenario.
          - { scenario: week, cap: 10 }
          - { scenario: day-one, cap: 3 }
          - { scenario: declared, cap: 5 }
          - { scenario: storm, cap: 6 }
          - { scenario: fix, cap: 4 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt .
      - name: Play and score
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SCENARIO: ${{ matrix.scenario }}
          CAP: ${{ matrix.cap }}
        run: relay simulate "$SCENARIO" --live --runs 3 --cap "$CAP" --out report
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.scenario }}
          path: report/
          retention-days: 90
