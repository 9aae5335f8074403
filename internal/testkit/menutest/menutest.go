// Package menutest has small host files with real menus, for the tests of a person's doors.
package menutest

const common = `
timezone: America/Toronto
currency: CAD
hours: {mon-sun: "09:00-21:00"}
`

// LateWords are the salon's cancellation terms.
const LateWords = "Less than a day's notice is charged half."

// Salon has prices and lengths by stylist, an add-on, questions and cancellation terms.
const Salon = common + `
name: Maison Rose
policies: {retention: P365D, cancellation: {notice: 24h, terms: ` + LateWords + `}}
resources:
  - {id: ben, name: Ben, type: staff}
  - {id: rose, name: Rose, type: staff, hours: {mon-sun: "12:00-21:00"}}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: "70.00"
    needs: [{any_of: [ben, rose], selectable: true}]
    by: {rose: {price: "95.00"}, ben: {price: "45.00", duration: 1h}}
    addons: [{id: gloss, name: Shine gloss, duration: 15m, price: "25.00"}]
  - id: colour
    name: Colour
    duration: 1h
    price: "130.00"
    needs: [{any_of: [ben, rose], selectable: true}]
    questions:
      - {id: patch, label: "Have you had a patch test?", type: yes_no, required: true}
      - {id: shade, label: "Which shade?", type: choice, options: [Copper, Ash]}
`

// Studio has a class whose teacher is not the guest's to choose, and one whose teacher is.
const Studio = common + `
name: Lotus Yoga
policies: {retention: P365D}
resources:
  - {id: ana, name: Ana, type: staff}
  - {id: ben, name: Ben, type: staff}
services:
  - {id: flow, name: Flow, duration: 1h, seats: 4, price: "14.00", needs: [{any_of: [ana, ben]}], timetable: [{days: tue, at: "18:00", with: ana}]}
  - {id: yin, name: Yin, duration: 1h, seats: 4, needs: [{any_of: [ana, ben], selectable: true}], timetable: [{days: wed, at: "18:00", with: ana}]}
`

// JoinURL is where the consultant's calls take place.
const JoinURL = "https://meet.example/dana"

// Consultant has a video call that needs its yes, and an unlisted service with a question.
const Consultant = common + `
name: Dana Advisory
policies: {retention: P90D}
services:
  - {id: intro, name: Introductory call, duration: 30m, policies: {confirmation: host_approval}, channel: {type: virtual, join_url: "` + JoinURL + `"}}
  - {id: deep-dive, name: Deep dive, duration: 90m, unlisted: true, questions: [{id: topic, label: "About what?", required: true}]}
`

// Restaurant has lengths by party.
const Restaurant = common + `
name: Chez Lou
policies: {retention: P90D}
resources: [{id: t1, name: Table 1, type: other, capacity: 6}]
services:
  - {id: dinner, name: Dinner, duration: 2h, duration_by_party: {1-2: 90m}, party_size: 6, needs: [{any_of: [t1]}]}
`

// OnlyUSP, after any of them, leaves out SchCP.
const OnlyUSP = "usp: {only: true}\n"
