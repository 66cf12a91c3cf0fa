# A GitHub Actions workflow that marks unconfirmed statements on the lines of a pull request.
# Copy it to .github/workflows/, and set the repository variable PI_WEB_RESEARCH_GIT_URL to the
# address from which you cloned pi-web-research.
name: Verify the docs

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - run: uv tool install --python 3.13 "git+$SOURCE"
        env:
          SOURCE: ${{ vars.PI_WEB_RESEARCH_GIT_URL }}
      # To check the words as well as the figures, name a model as the judge and give it its key.
      - run: pi-web-research verify docs --judge none --annotations
