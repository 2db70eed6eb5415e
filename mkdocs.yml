site_name: rbfront
strict: true
use_directory_urls: false # So that site/index.html opens without a server
hooks: [docs/hooks.py]
exclude_docs: hooks.py

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            force_inspection: true # The estimators' docstrings are filled in on import.
            extensions: [docs/hooks.py:ColumnsAsLists]
            filters: ["!^_", "!^TYPE_CHECKING$", "!^lazy_names$"]
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            show_root_heading: true
            show_source: false
            show_bases: false
            show_signature_annotations: false

nav:
  - Home: index.md
  - Jobs:
      - tables.md
      - surrogates.md
      - optimising.md
      - calibration.md
      - forecasting.md
      - Reproduce the papers:
          - papers.md
          - moea.md
          - differential-evolution.md
          - newrb.md
  - Reference:
      - api.md
      - docstrings.md
      - data.md
      - command-line.md
      - files.md
      - exports.md
      - plots.md
      - long-runs.md
      - model-file.md
      - changelog.md
  - Inside:
      - method.md
      - accuracy.md
      - speed.md
      - architecture.md
