package vectorgen

// roseDocument is a salon with a real menu. It signs with the salon's key.
func roseDocument() string {
	return with(document("rose.example", with(salon, `{"id":"rose.example","name":"Maison Rose"}`), "cut", published("salon")),
		`{"capabilities":["holds","addons","questions"],"policies":{"cancellation_terms":{"notice":"PT24H","terms":"Late cancellations are charged half."}},
		"services":[{"id":"cut","name":"Haircut","duration":"PT30M","price":`+cad("70.00")+`,
			"resources":[{"id":"ana","name":"Ana"},{"id":"ben","name":"Ben"}],"by":{"ben":{"price":`+cad("45.00")+`,"duration":"PT1H"}},
			"addons":[{"id":"gloss","name":"Gloss","duration":"PT15M","price":`+cad("25.00")+`}],
			"questions":[{"id":"patch","label":"Have you had a patch test?","type":"yes_no","required":true}]}]}`)
}

func menus(f *file) {
	f.section("decode", "host")
	const confirm = `{"hold_id":"h1","offer_hash":"$agent.jkt","guest":{"name":"Noor"}}`
	f.decode("addons.ask", "a hold with an add-on", passes, "HoldRequest", with(holdRequest, `{"addons":["gloss"]}`))
	f.decode("addons.ask", "an add-on that is not in a list", malformed("addons"), "HoldRequest", with(holdRequest, `{"addons":"gloss"}`))
	f.decode("addons.ask", "an add-on by its name", malformed("addons.0"), "HoldRequest", with(holdRequest, `{"addons":["Deep gloss"]}`))
	f.decode("questions.replies", "a reply, for a child", passes, "ConfirmRequest", with(confirm, `{"replies":{"patch":"yes"},"for":{"name":"Zayn"}}`))
	f.decode("questions.replies", "a reply that is not text", malformed("replies.patch"), "ConfirmRequest", with(confirm, `{"replies":{"patch":true}}`))
	f.decode("json.payment", "a card number in a reply", refused("INVALID_REQUEST", "payment_data", "replies.payer"), "ConfirmRequest",
		with(confirm, `{"replies":{"payer":"4242 4242 4242 4242"}}`))
	f.decode("questions.for", "for nobody", malformed("for.name"), "ConfirmRequest", with(confirm, `{"for":{}}`))
	f.decode("questions.for", "for a name with more beside it", malformed("for.age"), "ConfirmRequest", with(confirm, `{"for":{"name":"Zayn","age":7}}`))

	f.section("decode", "agent")
	offering := func(members string) string {
		return with(roseDocument(), `{"services":[`+with(`{"id":"cut","name":"Haircut","duration":"PT30M"}`, members)+`]}`)
	}
	f.decode("menu.lengths", "a whole menu", passes, "Discovery", roseDocument())
	f.decode("menu.lengths", "lengths by party", passes, "Discovery", offering(`{"duration_by_party":[{"min":1,"max":2,"duration":"PT1H30M"}]}`))
	f.decode("json.open", "an add-on with a member that is not known", passes, "Discovery", offering(`{"addons":[{"id":"gloss","name":"Gloss","shade":3}]}`))
	f.decode("questions.listed", "a type of question that is not known", passes, "Discovery", offering(`{"questions":[{"id":"born","label":"Born on","type":"date"}]}`))
	f.decode("menu.cancellation", "a service without the host's terms", passes, "Discovery", offering(`{"cancellation_terms":{}}`))
	f.decode("menu.cancellation", "terms in a signed offer", malformed("cancellation_terms"), "OfferClaims", with(offerClaims, `{"cancellation_terms":{"terms":"Half."}}`))

	f.section("check_hold", "agent")
	held := func(rule, name, expect, ask, serviceName, end string) {
		slot := with(friday, `{"end":"2027-03-05T`+end+`:00-05:00"}`)
		signed := offer(text(`{"host":{"id":"rose.example"},"service":{"name":%q},"slot":%s}`, serviceName, slot))
		f.add(rule, name, expect, `{"host":"rose.example","request":%s,"hold":%s}`, with(holdRequest, ask),
			with(slot, text(`{"id":"h1","status":"active","expires_at":"2027-03-01T12:10:00Z","service":"cut","offer":%q}`, signed)))
	}
	held("menu.offer", "longer than discovery's duration, with no end asked for", passes, "", "Haircut", "15:00")
	held("addons.offer", "the add-on is named", passes, `{"addons":["gloss"]}`, "Haircut + Gloss", "14:45")
	held("addons.offer", "the add-on is left out", refused("", "offer_invalid", "service.name"), `{"addons":["gloss"]}`, "Haircut", "14:30")
}
