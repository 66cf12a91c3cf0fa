- id: verify
  name: Check statements against their sources
  description: Checks each changed draft against the pages and files that it cites.
  # A later `--judge` in the user's `args` replaces this one.
  entry: pi-web-research verify --judge none --skip-unsourced
  language: python
  files: (?i)\.(md|markdown|mdx|rst|ipynb|docx)$
  # One process for all the files, so that each cited page is read once.
  require_serial: true
