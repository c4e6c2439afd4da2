name: Nightly report
on:
  workflow_dispatch:
  schedule:
    - cron: "17 6 * * 1,4"
    - cron: "0 22 * * 5"
    - cron: "0 9 1 * *"
      timezone: America/New_York
concurrency:
  group: report
  cancel-in-progress: true
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - run: ./report --token "${{ secrets.TOKEN }}"
