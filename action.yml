name: cmedic
description: Finds what a change breaks in the shared, dylib and cross builds of an llvm-project fork
branding:
  icon: link
  color: red

inputs:
  path:
    description: The checkout
    default: .
  base:
    description: >-
      The commit to compare with. By default, the base of a pull request or of a merge queue's entry. On any other
      event the whole tree is checked.
    default: ""
  arguments:
    description: More arguments for `cmedic check`, one on each line
    default: ""

outputs:
  sarif:
    description: The path of the findings as SARIF, for github/codeql-action/upload-sarif
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Name this version
      id: version
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "digest=$(find app Cargo.toml Cargo.lock -type f -exec git hash-object {} + | sort | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - name: Restore cmedic
      id: program
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cmedic/bin
        key: cmedic-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.digest }}

    - name: Build cmedic
      if: steps.program.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --no-default-features --path . --root "$RUNNER_TEMP/cmedic"

    # Saved now, since a job that ends with findings would save nothing.
    - name: Save cmedic
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cmedic/bin
        key: ${{ steps.program.outputs.cache-primary-key }}

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        CMEDIC: ${{ runner.temp }}/cmedic/bin/cmedic
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: '"$GITHUB_ACTION_PATH/deploy/action"'
