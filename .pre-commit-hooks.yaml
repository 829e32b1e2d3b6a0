- id: meshclash
  name: meshclash
  description: Validate the 3D models that a commit changes.
  entry: meshclash check --force-exclude --root .
  language: python
  files: '(?i)\.(3dxml|3mf|dae|glb|gltf|mjcf|obj|off|ply|step|stl|stp|urdf|meshclash\.json)$'
  require_serial: true  # one run already uses every core
