- id: meshclash
  name: meshclash
  description: Validate the 3D models that a commit changes.
  entry: meshclash check --force-exclude --root .
  language: python
  files: '(?i)\.(3dxml|3mf|dae|fbx|glb|gltf|ifc|ifczip|mjcf|obj|off|ply|step|stl|stp|urdf|usd[acz]?|meshclash\.json)$'
  additional_dependencies: ['.[cad,fbx,ifc,usd]']  # pip runs in this repository
  require_serial: true  # one run already uses every core
