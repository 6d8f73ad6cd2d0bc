version: 1
logs: ["navigation-*.csv"]
# The purported time is Eq. 13 of Cao et al. (2023), with this robot's time to turn.
task: {success: on_charger, purported: "1.5 * segments + 1.05 * path_m / 0.4", limit: 70}
concepts:
  robot_found: {when: robot_found, say: I can find myself in the image, not: I cannot find myself in the image}
assumptions:
  camera_clean: {holds: "image_noise < 0.06", say: my camera image is clean, not: my camera image is noisy, affects: [robot_found], group: sensor}
  lens_true: {holds: "abs(border_bend) < 0.5", say: my camera image is undistorted, not: my camera image is distorted, affects: [x_m, y_m], group: sensor}
  robot_visible: {holds: robot_found, say: I am visible to my camera, group: sensor}
  wheels_at_speed: {holds: "speed_mps > 0.33", say: my wheels are up to speed, not: my wheels are slow, group: actuator}
  wheels_straight: {holds: "abs(heading_drift) < 0.12", say: my wheels are true, not: my wheels are pulling to one side, group: actuator}
  map_consistent: {holds: "map_speckle < 0.002", say: my map is consistent, group: output}
  path_consistent: {holds: "delta(path_m) < 0.2", say: my path is steady, group: output}
progress:
  speed: {value: "travelled_m / max(t, 1) / 0.4", weight: 2}
  covered: {value: "1 - path_m / first(path_m)", weight: 3}
