# `make docs` builds this into site/. The site loads nothing from another host.
site_name: Belated
site_description: Reinforcement learning when feedback comes late
use_directory_urls: false  # so that site/index.html opens without a server
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the default fonts come from Google
  features: [content.code.copy, navigation.footer, navigation.tabs]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/compare-agents.md
      - tutorials/daily-revenue.md
      - tutorials/live-decisions.md
      - tutorials/slow-simulator.md
  - How-to guides:
      - how-to/choose-an-agent.md
      - how-to/cluster.md
      - how-to/deploy.md
      - how-to/experiments.md
      - how-to/other-libraries.md
      - how-to/personalizer.md
  - Reference:
      - reference/bandits.md
      - reference/baselines.md
      - reference/client.md
      - reference/commands.md
      - reference/continuing.md
      - reference/deep.md
      - reference/delays.md
      - reference/episodic.md
      - reference/evaluating.md
      - reference/features.md
      - reference/formats.md
      - reference/limits.md
      - reference/live.md
      - reference/logs.md
      - reference/python.md
      - reference/reports.md
      - reference/service.md
      - reference/specs.md
      - reference/status.md
      - reference/store.md
      - reference/totals.md
  - Explanation:
      - explanation/algorithms.md
      - explanation/architecture.md
      - explanation/performance.md
      - explanation/reproduce.md
      - explanation/reward-model.md
