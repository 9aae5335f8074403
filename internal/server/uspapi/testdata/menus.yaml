name: Maison Rose
timezone: America/Toronto
currency: CAD
address: 12 Queen Street West, Toronto
hours: {daily: "09:00-18:00"}
policies:
  retention: P30D
  cancellation: {notice: 24h, terms: Late cancellations are charged half.}
limits: {holds_per_guest: 100, bookings_per_guest: 100, max_active_unproven: 100, unproven_bookings_per_hour: 1000}
resources:
  - {id: rose, name: Rose, type: staff}
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff}
  - {id: attic, name: Attic, type: room}
  - {id: garden, name: Garden, type: room}
  - {id: table, name: Table, capacity: 8}
  - {id: dana, name: Dana, type: staff, max_per_day: 1}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: "70.00"
    needs: [{any_of: [rose, ana, ben], selectable: true}]
    by: {rose: {price: "95.00"}, ben: {price: "45.00", duration: 1h}}
    addons: [{id: gloss, name: Gloss, duration: 15m, price: "25.00"}]
  - id: massage
    name: Massage
    duration: 1h
    price: {amount: "80.00", per: hour}
    needs: [{any_of: [rose, ana], selectable: true}, {any_of: [attic, garden], selectable: true}]
    by: {rose: {price: "100.00"}}
    questions:
      - {id: injury, label: "What hurts?", required: true}
      - {id: payer, label: "Who pays?", options: [Me, My insurer]}
      - {id: before, label: "Have you been before?", type: yes_no, required: true}
  - id: dinner
    name: Dinner
    duration: 150m
    duration_by_party: {1-2: 90m, 3-6: 2h}
    needs: [{any_of: [table]}]
    policies: {cancellation: {terms: none}}
  - {id: yoga, name: Yoga, duration: 1h, seats: 2, needs: [{any_of: [ben]}], timetable: [{days: fri, at: "17:00"}]}
  - id: intro
    name: Introductory call
    duration: 30m
    policies: {confirmation: host_approval}
    channel: {type: virtual, join_url: "https://meet.example/private-room"}
    needs: [{any_of: [dana]}]
  - {id: deep-dive, name: Deep dive, duration: 90m, unlisted: true, needs: [{any_of: [dana]}]}
