version: 1
logs: ["delivery-*.csv"]
actions:
  get_gear: {say: get the gear}
  deliver: {say: deliver the gear}
concepts:
  has_gear: {when: has_gear, say: I carry a gear}
  near_people: {when: "x == 7 && y == 1", say: I am next to the human-only zone}
  in_delivery_area: {when: "x <= 1 && y == 7", say: I am in the delivery area}
  at_north_wall: {when: "y == 7", say: I am at the north wall}
  in_east_aisle: {when: "x == 7", say: I am in the east aisle}
