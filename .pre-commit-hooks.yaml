# It checks the whole tree, since a header's findings come from its includers. The cache keeps that quick.
- id: lanewise
  name: lanewise
  description: Find GPU hazards in shaders and kernels
  entry: lanewise check
  args: [.]
  language: python
  pass_filenames: false
  files: (?i)(\.(hlsli?|fxh?|slang|glsli?|vert|frag|comp|geom|tes[ce]|mesh|task|r(gen|int|ahit|chit|miss|call)|[vfpc]sh|spv|cuh?|ptx|cl|hip|h)|lanewise.*\.json)$
