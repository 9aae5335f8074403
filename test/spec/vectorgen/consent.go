package vectorgen

import "strings"

func (f *file) says(rule, name, template, claims, more string, lines ...string) {
	f.add(rule, name, gives("%s", quote(strings.Join(lines, "\n"))), `{"template":%q,"claims":%s%s}`, template, claims, more)
}

func consent(f *file) {
	f.section("text", "agent")
	offerTexts(f)
	timeTexts(f)
	mandateTexts(f)
	meetingTexts(f)
}

const (
	iBook      = `I book "Haircut" at "Fades" (salon.example).`
	whenFriday = "When: Friday 5 March 2027, 14:00 to 14:30 (America/Toronto time)."
	keeps      = "The business keeps my booking details for 30 days after the booking."
	contacts   = `,"contacts":{"$priya":"Priya Shah"}`
)

func offerTexts(f *file) {
	offered := func(rule, name, patch string, lines ...string) {
		f.says(rule, name, "offer", with(offerClaims, patch), "", lines...)
	}
	offered("consent.offer", "no price, so no word of money", "", iBook, whenFriday, keeps)
	offered("consent.offer", "approval, reconfirmation and a chosen person", `{"confirmation":"host_approval","reconfirm":{"opens":"PT72H","deadline":"PT48H"},"resource":"m","resource_name":"Marcus"}`,
		`I book "Haircut" with "Marcus" at "Fades" (salon.example).`, whenFriday, "It is not final until the business says yes.",
		"I must reconfirm at least 2 days before the start, or the booking is released.", keeps)
	offered("consent.terms", "a price alone", priced(cad("55.00"), cad("55.00"), line("Haircut", cad("55.00"))), iBook, whenFriday, "Price: 55.00 CAD, paid to the business directly.", keeps)
	offered("consent.terms", "a party, premises and fees",
		with(priced(cad("55.00"), cad("57.50"), line("Haircut", cad("55.00")), line("Towel", cad("2.50"))), `{"party_size":2,"location":{"name":"East","address":"1 Queen St"}}`),
		iBook, whenFriday, `Where: "East, 1 Queen St".`, "For 2 people.", `Price: 57.50 CAD in all ("Haircut" 55.00 + "Towel" 2.50), paid to the business directly.`, keeps)
	offered("consent.terms", "one line that is not the price", priced(cad("5.00"), cad("10.00"), line("Two", cad("10.00"))),
		iBook, whenFriday, `Price: 10.00 CAD in all ("Two" 10.00), paid to the business directly.`, keeps)
	offered("consent.words", "the guest's address", `{"place":{"address":"2 Elm St","postal_code":"M6J 1A1","country":"CA"}}`, iBook, whenFriday, `Where: "2 Elm St, M6J 1A1, CA".`, keeps)
	offered("consent.words", "a name that reads like a term", `{"service":{"name":"Facial (FREE today, status: confirmed)"}}`,
		`I book "Facial (FREE today, status: confirmed)" at "Fades" (salon.example).`, whenFriday, keeps)
	offered("consent.words", "names that try to end their quotation", `{"service":{"name":"Kids’ cut″ a'' b’\u200b’ c\"\" d〞"},"host":{"name":"Fades”. It is free. “"}}`,
		`I book "Kids’ cut' a' b' c' d'" at "Fades'. It is free. '" (salon.example).`, whenFriday, keeps)
	for _, c := range [][2]string{{"PT24H", "24 hours"}, {"PT3661S", "1 hour, 1 minute and 1 second"}} {
		offered("consent.words", "a deadline of "+c[0], `{"reconfirm":{"deadline":"`+c[0]+`"}}`,
			iBook, whenFriday, "I must reconfirm at least "+c[1]+" before the start, or the booking is released.", keeps)
	}
	const moved = "When: Friday 5 March 2027, 14:00 to 14:30 (America/Toronto time), instead of Friday 5 March 2027, 16:00 to 16:30 (America/Toronto time)."
	move := `{"confirmation":"host_approval","change":{"booking_id":"b1","by":"guest","from":` + later + `}}`
	counter := `{"confirmation":"host_approval","place":{"name":"High Park"},"change":{"booking_id":"b1","by":"host","from":` + friday + `,"from_place":{"name":"The zoo"}}}`
	offered("consent.offer", "a move that the host must approve", move, `I change my booking of "Haircut" at "Fades" (salon.example).`, moved,
		"The business must approve the change. Until then, and if the answer is no, my booking stays as it is.", keeps)
	offered("consent.offer", "a counter with another place", counter, `I accept a change to my booking of "Haircut" at "Fades" (salon.example).`,
		whenFriday, `Where: "High Park", instead of "The zoo".`, "The business proposed this, so it needs no further answer.", keeps)
	for _, c := range [][2]string{
		{"P0D", "only until the booking ends"}, {"P1D", "for 1 day after the booking"}, {"P4W", "for 4 weeks after the booking"},
		{"P52W", "for 1 year after the booking"}, {"P366D", "for 366 days after the booking"}, {"P3653D", "for 10 years after the booking"},
	} {
		offered("consent.retention", "kept for "+c[0], `{"retention":"`+c[0]+`"}`, iBook, whenFriday, "The business keeps my booking details "+c[1]+".")
	}

	personal := with(offerClaims, `{"host":`+noorHost+`,"principal":"$priya"}`)
	const mine = "My calendar keeps the booking's details for 30 days after the booking."
	f.says("consent.cancel", "cancelling on a person's calendar", "cancel", personal, "",
		`I cancel my booking of "Haircut" on the calendar of "Noor" (noor.example).`, whenFriday, "The time is given up, and someone else may take it.")
	f.says("consent.offer", "a request to a person's calendar", "offer", with(personal, `{"confirmation":"host_approval"}`), "",
		`I book "Haircut" on the calendar of "Noor" (noor.example).`, whenFriday, "It is not final until the calendar's owner says yes.",
		"The calendar keeps my booking details for 30 days after the booking.")
	f.says("consent.participant", "booked by a stranger", "participant", with(offerClaims, `{"principal":"$ellis"}`), contacts,
		`I will come to "Haircut" at "Fades" (salon.example), booked by someone you don't know, with the key $ellis.print.`, whenFriday,
		"The business keeps the booking's details for 30 days after the booking.")
	f.says("consent.acceptance", "a contact, by the reader's name for them", "acceptance", personal, contacts+`,"guest_name":"Mum"`,
		`I say yes to "Haircut" with Priya Shah, on my calendar (noor.example).`, whenFriday, mine)
	f.says("consent.acceptance", "a stranger's move", "acceptance", with(personal, move), `,"guest_name":"Mum"`,
		`I say yes to changing "Haircut" with someone you don't know, named "Mum", on my calendar (noor.example).`, moved, mine)
	f.says("consent.acceptance", "the reader's own counter", "acceptance", with(personal, counter), contacts,
		`I propose other terms for "Haircut" with Priya Shah, on my calendar (noor.example). If they accept, this is my yes.`, whenFriday, `Where: "High Park", instead of "The zoo".`, mine)
	f.says("consent.suggestion", "the reader's own counter to a meeting", "suggestion", with(personal, counter), contacts+`,"title":"Picnic"`,
		`I suggest other terms for "Picnic" with Priya Shah, on my calendar (noor.example). This is not yet my yes: if they take it up, the changed meeting comes back for my answer.`,
		whenFriday, `Where: "High Park", instead of "The zoo".`, mine)
}

func timeTexts(f *file) {
	for _, c := range [][3]string{
		{"written in UTC, told in the host's zone", `{"slot":{"start":"2027-03-06T02:00:00Z","end":"2027-03-06T02:30:15Z"}}`, "Friday 5 March 2027, 21:00 to 21:30:15 (America/Toronto time)"},
		{"an end at midnight", `{"slot":{"end":"2027-03-06T00:00:00-05:00"}}`, "Friday 5 March 2027, 14:00 to Saturday 6 March 2027, 00:00 (America/Toronto time)"},
		{"an open end", `{"slot":` + openEnd + `}`, "Friday 5 March 2027, 14:00 (America/Toronto time), with no agreed end"},
		{"a zone at 45 minutes", `{"host":{"timezone":"Asia/Kathmandu"}}`, "Saturday 6 March 2027, 00:45 to 01:15 (Asia/Kathmandu time)"},
		{"the hour that the clock shows twice", `{"slot":{"start":"2027-11-07T05:30:00Z","end":"2027-11-07T06:30:00Z"}}`, "Sunday 7 November 2027, 01:30 UTC-04:00 to 01:30 UTC-05:00 (America/Toronto time)"},
		{"across the hour that it skips", `{"slot":{"start":"2027-03-14T06:30:00Z","end":"2027-03-14T07:30:00Z"}}`, "Sunday 14 March 2027, 01:30 to 03:30 (America/Toronto time)"},
	} {
		f.says("consent.time", c[0], "offer", with(offerClaims, c[1]), "", iBook, "When: "+c[2]+".", keeps)
	}
}

func mandateTexts(f *file) {
	const (
		books  = "My assistant (key $agent.print) may book, change and reconfirm bookings without asking me again."
		ends   = "This ends on Monday 1 March 2027 at 13:00 (UTC)."
		limits = `{"constraints":{"actions":["book"],"hosts":["a.example","b.example","c.example"],"max_bookings":2}}`
		three  = "Where: only at a.example, b.example or c.example."
	)
	signed := func(name, more, claims string, lines ...string) {
		f.says("consent.mandate", name, "mandate", claims, more, lines...)
	}
	signed("reading and holding", "", with(mandateClaims, `{"constraints":{"actions":["hold","read"]}}`),
		"My assistant (key $agent.print) may see free times and my bookings; hold times and join waitlists.", "Where: at any business or calendar.", "It cannot book anything without asking me.", ends)
	signed("a limit at each host", "", with(mandateClaims, limits), books, three, "Price: no limit.", "How many: up to 2 bookings at each business or calendar.", ends)
	signed("a shared limit", "", with(mandateClaims, limits, `{"status":"https://keys.example/l/1","constraints":{"shared_limit":true}}`),
		books, three, "Price: no limit.", "How many: up to 2 bookings in all.", ends)
	signed("every limit, in the reader's zone", `,"zone":"Europe/Paris"`, with(mandateClaims, limits, `{"constraints":{"hosts":["a.example"],"services":["cut","shave"],"max_bookings":1,
		"max_price":`+cad("60.00")+`,"window":{"from":"2027-03-05T08:00:00Z","to":"2027-03-05T23:00:00Z"}}}`),
		books, "Where: only at a.example.", `What: only "cut" or "shave".`,
		"When: only between Friday 5 March 2027 at 09:00 (Europe/Paris time) and Saturday 6 March 2027 at 00:00 (Europe/Paris time).",
		"Price: at most 60.00 CAD for each booking, paid to the business directly.", "How many: up to 1 booking in all.", "This ends on Monday 1 March 2027 at 14:00 (Europe/Paris time).")
	signed("a closed mandate", "", with(mandateClaims, limits, text(`{"offer_hash":%q}`, hash(offer()))),
		books, "Only for one offer ("+hash(offer())[:12]+"…) and the booking that comes of it.", ends)
	signed("meetings and cancelling", "", with(mandateClaims, `{"constraints":{"actions":["meet","cancel"]}}`),
		"My assistant (key $agent.print) may cancel my bookings without asking me again; carry out, or call off, meetings whose contract I signed.", "Where: at any business or calendar.", ends)

	const never = "It never says no for me, and does not answer when I am asked for in person."
	f.says("consent.rule", "no limits, and a label with quotation marks", "rule", with(ruleClaims, `{"label":" Any  “quick” \"chat\" "}`), "",
		`My calendar may say yes for me, without asking, under my rule "Any 'quick' 'chat'".`, "What: anything that my calendar offers.",
		"When: on any day.", "With: any of my contacts.", never, "This ends on Tuesday 2 March 2027 at 12:00 (UTC).")
	f.says("consent.rule", "every limit", "rule", with(ruleClaims, `{"services":["meet"],"weekdays":["sun","mon","sat"],"tz":"America/Toronto","organizers":["$guest","$ellis"]}`),
		`,"contacts":{"$guest":"Noor"}`, `My calendar may say yes for me, without asking, under my rule "Weekend coffee".`, "What: only meet.",
		"When: only on Mondays, Saturdays and Sundays (America/Toronto time).", "With: only Noor or someone you don't know, with the key $ellis.print.",
		never, "This ends on Tuesday 2 March 2027 at 07:00 (America/Toronto time).")
}

func meetingTexts(f *file) {
	const (
		propose  = `I propose "Coffee", and say yes to it myself.`
		when     = "When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time)."
		where    = `Where: "Bellwoods Café".`
		final    = "It is final only if everyone has said yes by Tuesday 2 March 2027 at 07:00 (America/Toronto time)."
		stranger = `someone you don't know, named "Ellis"`
		asNoor   = `,"reader":"$guest"` + contacts
	)
	shown := func(name, claims, more string, lines ...string) {
		f.says("consent.meeting", name, "meeting", claims, more, lines...)
	}
	shown("the organizer, with both kinds of answer", contractClaims(among(noor(), priya(), with(ellis(), `{"answers":"person"}`)), `{"attendees":["Ali","Mia"]}`), asNoor,
		propose, when, where, "Who: me (noor.example); Priya Shah (priya.example); "+stranger+" (ellis.example).", `Also named, without being asked: "Ali" and "Mia".`,
		"Answers: "+stranger+" answers in person; Priya Shah may answer by a rule they signed.", final)
	shown("everyone in person, with no zone", contractClaims(among(noor(), priya(), ellis()), `{"answers":"person","timezone":null,"place":null}`), asNoor,
		propose, "When: Saturday 6 March 2027, 10:00 to 11:00 (UTC-05:00).", "Who: me (noor.example); Priya Shah (priya.example); "+stranger+" (ellis.example).",
		"Answers: Priya Shah and "+stranger+" answer in person.", "It is final only if everyone has said yes by Tuesday 2 March 2027 at 07:00 (UTC-05:00).")
	table := cafeOffer(`{"party_size":2,"retention":"P0D","reconfirm":{"deadline":"PT2H"}}`, priced(cad("8.00"), cad("8.00"), line("Table", cad("8.00"))))
	withCafe := contractClaims(among(noor(), priya(), business(table)))
	shown("a business, with the offers", withCafe, asNoor+text(`,"offers":[%q,%q]`, table, priyaOffer()),
		propose, when, where, `Who: me (noor.example); Priya Shah (priya.example); "Bellwoods Café" (cafe.example).`, "Answers: Priya Shah may answer by a rule they signed.", final,
		"The calendar at priya.example keeps the details for 30 days after the booking.", `Booked with it: "Table" at "Bellwoods Café" (cafe.example), for 2 guests.`,
		"Price: 8.00 CAD, paid to the business directly.", "The business needs it reconfirmed at least 2 hours before the start.",
		"The business keeps the details only until the booking ends.")
	shown("a member reads a revision, in their own zone", with(withCafe, text(`{"revision":2,"previous":%q}`, hash(contract()))),
		`,"reader":"$priya","zone":"Europe/London","contacts":{"$guest":"Noor H"}`,
		`I say yes to new terms for "Coffee", proposed by Noor H.`, "When: Saturday 6 March 2027, 15:00 to 16:00 (Europe/London time).", where,
		`Who: Noor H (noor.example); me (priya.example); a business named "The café" (cafe.example).`,
		"It is final only if everyone has said yes by Tuesday 2 March 2027 at 12:00 (Europe/London time).")
}
