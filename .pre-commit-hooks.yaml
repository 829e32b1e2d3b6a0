- id: meshclash
  name: meshclash
  description: Validate the 3D models that a commit changes.
  entry: meshclash check --force-exclude --root .
  language: python
  files: '(?i)\.(3dxml|3mf|dae|fbx|glb|gltf|ifc|ifczip|mjcf|obj|off|ply|step|stl|stp|urdf|usd[acz]?|meshclash\.json)$'
  # The extras that read those files. pre-commit runs pip in its copy of this repository.
  additional_dependencies: ['.[cad,fbx,ifc,usd]']
  require_serial: true  # one run already uses every core
