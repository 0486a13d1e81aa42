# A tournament that a class enters by pull request. Copy this to .github/workflows/tournament.yml in the
# class's repository, and the arena's wheel to arena/. Each team has a folder in teams/.
name: Tournament

on:
  pull_request:
    paths: ["teams/**"]
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tournament-${{ github.ref }}
  cancel-in-progress: true

env:
  ARENA_SANDBOX: docker
  # One board of each condition. With no --preset or --env-dir, all 56 are played.
  TOURNAMENT: --preset 0 --preset 8 --preset 16 --preset 24 --preset 32 --preset 40 --preset 48 --preset 49
  CHECK: --preset 4 --preset 5 --budget 20

jobs:
  play:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the arena
        run: |
          pip install arena/othello_arena-*.whl
          arena image build
      - name: Check the teams that changed
        if: github.event_name == 'pull_request'
        shell: bash
        run: |
          mkdir "$RUNNER_TEMP/changed"
          git diff -z --name-only HEAD^ HEAD -- teams/ | cut -z -d/ -f2 | sort -zu |
            while IFS= read -r -d '' team; do
              if [ -e "teams/$team" ]; then cp -a "teams/$team" "$RUNNER_TEMP/changed/"; fi
            done
          if [ -n "$(find "$RUNNER_TEMP/changed" -mindepth 1 ! -iname 'readme*' ! -name '.*')" ]; then
            arena tournament "$RUNNER_TEMP/changed" --out "$RUNNER_TEMP/site" --strict $CHECK
          fi
      - name: Play the tournament
        if: github.event_name != 'pull_request'
        shell: bash
        run: arena tournament teams --out "$RUNNER_TEMP/site" $TOURNAMENT
      - uses: actions/upload-pages-artifact@v3
        if: github.event_name != 'pull_request'
        with:
          path: ${{ runner.temp }}/site

  # Only this job may publish, and no agent runs in it.
  publish:
    if: github.event_name != 'pull_request'
    needs: play
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
