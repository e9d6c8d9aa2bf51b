name: lanewise
description: Find GPU hazards in shaders and kernels, with no GPU, and show them on the pull request
inputs:
  paths:
    description: Files, folders or compilation databases, one on each line
    default: .
  options:
    description: More options of `lanewise check`, one word on each line
    default: ''
  baseline:
    description: A baseline of accepted findings
    default: ''
  fail-on:
    description: The least severity that fails the step, or `never`
    default: warning
  install:
    description: The compilers to fetch, of `slang` and `cuda`
    default: slang
  sarif:
    description: A file to write SARIF to as well
    default: ''
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_SARIF: ${{ inputs.sarif }}
