version: 1
logs: ["cartpole-*.csv"]
actions:
  push_left: {also: [move left]}
  push_right: {also: [move right]}
