title: Transfer entropy, reproduced
author: the telib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, build]

# The site shows the stored outputs: `make execute` refreshes them and `make test` checks them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [deflist, dollarmath, substitution]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
    - telib.book.site
  recursive_update: true
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_scaled_image_link: false
    html_use_index: false  # the index entries are for the search
    myst_heading_anchors: 3
    suppress_warnings: [mystnb.unknown_mime_type]  # verdicts carry a record for the scorecard
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    napoleon_use_ivar: true
    copybutton_prompt_text: '>>> |\.\.\. ?'
    copybutton_prompt_is_regexp: true
    mathjax3_config:
      options: { menuOptions: { settings: { inTabOrder: false } } }
    html_theme_options:
      navbar_persistent: []  # a second search button here disables the menu button on phones
