site_name: Skysift
site_description: Find rare stars in large surveys
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Quick start: index.md
  - Guides:
      - guide-few-stars.md
      - your-own-data.md
      - guide-hot-subdwarfs.md
      - guide-barium-stars.md
      - writing-a-plugin.md
  - Topics:
      - purity.md
      - purity-method.md
      - cuts.md
      - identity.md
      - files.md
      - columns.md
      - outputs.md
      - audit.md
      - report.md
      - barium-stars.md
      - graphs.md
      - compare-and-tune.md
      - large-surveys.md
      - archives.md
      - architecture.md
      - limits.md
  - Reference:
      - reference/recipes.md
      - reference/components.md
      - reference/commands.md
      - reference/python.md
      - reference/tables.md
      - reference/shell.md
  - Benchmarks:
      - benchmarks/few-stars.md
      - benchmarks/measured-purity.md
      - benchmarks/photometry.md
      - benchmarks/purity.md
      - benchmarks/known-stars.md
      - benchmarks/audit.md
      - benchmarks/spectra.md
      - benchmarks/graphs.md
      - benchmarks/auto.md
      - benchmarks/compare.md
      - benchmarks/studies.md
      - benchmarks/scan.md
      - benchmarks/crossmatch.md
      - benchmarks/verbs.md
