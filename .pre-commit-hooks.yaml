# pre-commit sets unstaged edits aside, so what differs from HEAD on disk is what is being committed.
- id: cmedic
  name: cmedic
  description: Finds what a commit breaks in the shared, dylib and cross builds. pre-commit builds cmedic.
  language: rust
  entry: cmedic check --base HEAD
  files: &files '(^|/)(CMakeLists\.txt|CMakePresets\.json|\.cmedic\.toml)$|\.(cmake|in|c|cc|cpp|cxx|h|hh|hpp|def|inc|td)$'
  pass_filenames: false

- id: cmedic-system
  name: cmedic
  description: The same, with the cmedic that is on the PATH.
  language: system
  entry: cmedic check --base HEAD
  files: *files
  pass_filenames: false
