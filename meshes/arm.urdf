<?xml version="1.0"?>
<!-- A small arm with a gripper. With every joint at 0, its forearm points along x. -->
<robot name="arm">
  <material name="navy"><color rgba="0.21 0.31 0.48 1"/></material>
  <material name="blue"><color rgba="0.31 0.58 0.82 1"/></material>
  <material name="amber"><color rgba="0.95 0.69 0.2 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.11" length="0.08"/></geometry>
      <material name="navy"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.11" length="0.08"/></geometry>
    </collision>
  </link>

  <link name="turret">
    <visual>
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.06" length="0.18"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.06" length="0.18"/></geometry>
    </collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="50" velocity="2"/>
  </joint>

  <link name="upper_arm">
    <visual>
      <origin xyz="0 0.08 0"/>
      <geometry><mesh filename="upper_arm.stl" scale="0.001 0.001 0.001"/></geometry>
      <material name="amber"/>
    </visual>
    <collision>
      <origin xyz="0 0.08 0"/>
      <geometry><mesh filename="upper_arm.stl" scale="0.001 0.001 0.001"/></geometry>
    </collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.12"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" effort="50" velocity="2"/>
  </joint>

  <link name="forearm">
    <visual>
      <origin xyz="0.16 0.02 0"/>
      <geometry><box size="0.4 0.07 0.06"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0.16 0.02 0"/>
      <geometry><box size="0.4 0.07 0.06"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2" effort="50" velocity="2"/>
  </joint>

  <link name="hand">
    <visual>
      <origin xyz="0.04 0 0"/>
      <geometry><box size="0.08 0.12 0.05"/></geometry>
      <material name="navy"/>
    </visual>
    <collision>
      <origin xyz="0.04 0 0"/>
      <geometry><box size="0.08 0.12 0.05"/></geometry>
    </collision>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.36 0.02 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="50" velocity="2"/>
  </joint>

  <link name="left_finger">
    <visual>
      <origin xyz="0.04 0.01 0"/>
      <geometry><box size="0.08 0.012 0.025"/></geometry>
      <material name="amber"/>
    </visual>
    <collision>
      <origin xyz="0.04 0.01 0"/>
      <geometry><box size="0.08 0.012 0.025"/></geometry>
    </collision>
  </link>
  <joint name="grip" type="prismatic">
    <parent link="hand"/>
    <child link="left_finger"/>
    <origin xyz="0.08 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="50" velocity="2"/>
  </joint>

  <link name="right_finger">
    <visual>
      <origin xyz="0.04 -0.01 0"/>
      <geometry><box size="0.08 0.012 0.025"/></geometry>
      <material name="amber"/>
    </visual>
    <collision>
      <origin xyz="0.04 -0.01 0"/>
      <geometry><box size="0.08 0.012 0.025"/></geometry>
    </collision>
  </link>
  <joint name="grip_mirror" type="prismatic">
    <parent link="hand"/>
    <child link="right_finger"/>
    <origin xyz="0.08 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.04" upper="0" effort="50" velocity="2"/>
    <mimic joint="grip" multiplier="-1"/>
  </joint>
</robot>
