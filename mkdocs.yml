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
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.integrate]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_(?!_call__)"]
            heading_level: 3
            inherited_members: true
            line_length: 100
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
      - tutorials/live-decisions.md
      - tutorials/daily-revenue.md
      - tutorials/compare-agents.md
      - tutorials/slow-simulator.md
  - How-to guides:
      - how-to/judge-a-log.md
      - how-to/rank-and-reward.md
      - how-to/deploy.md
      - how-to/personalizer.md
      - how-to/choose-an-agent.md
      - how-to/own-problem.md
      - how-to/other-libraries.md
      - how-to/experiments.md
      - how-to/cluster.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/limits.md
      - reference/formats.md
      - Past logs:
          - reference/logs.md
          - reference/evaluating.md
          - reference/importing.md
      - Live decisions:
          - reference/live.md
          - reference/totals.md
          - reference/status.md
          - reference/service.md
          - reference/client.md
          - reference/personalizer-api.md
          - reference/store.md
      - Studies:
          - reference/specs.md
          - reference/studies.md
          - reference/reports.md
          - reference/delays.md
          - reference/training.md
          - reference/ray.md
      - Agents:
          - reference/episodic.md
          - reference/features.md
          - reference/deep.md
          - reference/bandits.md
          - reference/continuing.md
  - Explanation:
      - explanation/algorithms.md
      - explanation/episodic-methods.md
      - explanation/late-rewards.md
      - explanation/reward-model.md
      - explanation/totals-model.md
      - explanation/evaluation-method.md
      - explanation/performance.md
      - explanation/reproduce.md
      - explanation/architecture.md
