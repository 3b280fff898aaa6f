# The manual as a site. CONTRIBUTING.md says how to build it.
site_name: ecosim
# With one file for each page, the relative path of an <img> means the same as it does on GitHub.
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false  # it would come from another host, so Pygments colours the code instead
  navigation_depth: 3
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks: [tools/docs/repository_links.py]
watch: [ecosim]

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
      pygments_style: friendly
  - pymdownx.superfences
  - toc:
      permalink: "#"
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # the anchors that GitHub makes

plugins:
  - search:
      separator: '[\s\-.,()=]+'  # so that "despawn" finds ctx.despawn(id, cause)
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - glossary.md
  - Tutorial:
      - tutorial/first-run.md
      - tutorial/own-world.md
      - tutorial/first-mod.md
      - tutorial/first-experiment.md
  - Recipes:
      - All recipes: recipes/index.md
      - Two species: recipes/two-species.md
      - Only some organisms: recipes/some-organisms.md
      - A trait with a cost: recipes/costly-trait.md
      - An infection: recipes/infection.md
      - Steering: recipes/steering.md
      - Reproducing without a mate: recipes/budding.md
      - The sex ratio: recipes/sex-ratio.md
      - An invasion: recipes/invasion.md
      - A saved organism: recipes/saved-organism.md
      - Your own mate choice: recipes/own-mate-choice.md
      - Changing a child at birth: recipes/at-birth.md
      - A brain's inputs and outputs: recipes/brain-input.md
      - Brains that grow: recipes/growing-brains.md
      - A new kind of entity: recipes/new-entity.md
      - Acting on a death: recipes/after-death.md
      - Your own map: recipes/own-map.md
      - Patchy food: recipes/patchy-food.md
      - Camouflage: recipes/moths.md
      - A scent: recipes/scent-layer.md
      - A scheduled change: recipes/scheduled-change.md
      - A drought: recipes/drought.md
      - A cline: recipes/cline.md
      - Hardy-Weinberg equilibrium: recipes/hardy-weinberg.md
      - A bottleneck: recipes/bottleneck.md
      - A recessive lethal: recipes/recessive-lethal.md
      - Heterozygote advantage: recipes/heterozygote-advantage.md
      - Linkage: recipes/linkage.md
      - Common ancestors: recipes/common-ancestors.md
      - Spreadsheets and pandas: recipes/spreadsheet.md
      - A metric and its chart: recipes/metric-and-chart.md
      - Recording each death: recipes/each-death.md
      - Drawing: recipes/drawing.md
      - A tool: recipes/tool.md
      - The inspector: recipes/inspector.md
      - Your own fitness: recipes/own-fitness.md
      - Your own mutation: recipes/own-operator.md
      - Your own strategy: recipes/own-strategy.md
      - Robots on your own course: recipes/own-robots.md
      - Optimising with cma: recipes/cma.md
      - A pyribs archive: recipes/pyribs.md
      - A policy in Gymnasium: recipes/gymnasium.md
  - Explanations:
      - explanations/concepts.md
      - explanations/forage.md
      - explanations/ecosystems.md
      - explanations/evolution.md
      - explanations/brains.md
      - explanations/birds.md
      - explanations/lessons.md
      - explanations/benchmark-worlds.md
      - explanations/pedigree.md
      - explanations/statistics.md
      - explanations/replays.md
      - explanations/reproducibility.md
      - explanations/architecture.md
  - Reference:
      - reference/worlds.md
      - reference/window.md
      - reference/inspecting.md
      - reference/saved-organisms.md
      - reference/editor.md
      - reference/commands.md
      - reference/world-files.md
      - reference/genetics.md
      - reference/events.md
      - reference/life-cycles.md
      - reference/experiments.md
      - reference/settings.md
      - reference/mods.md
      - reference/systems.md
      - reference/system-classes.md
      - reference/python.md
      - reference/own-algorithms.md
      - reference/api.md
      - reference/api-genetics.md
      - reference/api-kernels.md
      - reference/api-mazes.md
      - reference/landscapes.md
      - reference/habitats.md
      - reference/ecosystem-rules.md
      - reference/genetic-algorithms.md
      - reference/brains.md
      - reference/robots.md
      - reference/creatures.md
      - reference/population-genetics.md
      - reference/breeding-and-survival.md
      - reference/pedigree-tables.md
      - reference/ancestry.md
      - reference/statistical-tests.md
      - reference/recording.md
      - reference/maze-files.md
      - reference/replay-format.md
      - reference/platforms.md
      - reference/limits.md
      - reference/performance.md
