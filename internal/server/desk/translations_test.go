package desk_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
)

const translatedShop = `
name: Fern & "Finch"
description: Cuts and colour.
timezone: America/Toronto
currency: CAD
languages: [en, fr-CA, pt]
translations: {fr: Coupes et couleurs., it: Tagli e colori.}
page: {colour: "#85f", logo: "https://example.com/logo.png", embed_on: [https://example.com]}
hours: {mon-sat: "09:00-17:00"}
policies:
  retention: P30D
  reminder: [48h, 2h]
  cancellation: {terms: Give a day's notice., translations: {FR: Prévenez la veille., it: Un giorno prima.}}
resources:
  - {id: ana, name: Ana, type: staff, description: Colourist, translations: {fr: {description: Coloriste}, it: Anna}}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: 50
    categories: [{id: hair, name: Hair, taxonomy: own}, Popular]
    channel: {instructions: Ring twice.}
    policies: {cancellation: {terms: Half is charged., translations: {fr-CA: La moitié est due.}}}
    translations: {fr: {name: Coupe, category: Cheveux, instructions: Sonnez deux fois.}, it: Taglio}
    addons: [{id: wash, name: Wash, translations: {fr: Shampooing, it: Lavaggio}}]
    questions:
      - {id: length, label: "How long?", options: [Short, Long], translations: {fr: {label: "Longueur ?", options: [Courts, Longs]}, it: {options: [Corti, Lunghi]}, de: "Wie lang?"}}
`

func TestNoFormOrExportDropsATranslation(t *testing.T) {
	for _, languages := range []string{"languages: [en, fr-CA, pt]", ""} {
		d := newMenuDesk(t, strings.Replace(translatedShop, "languages: [en, fr-CA, pt]", languages, 1))
		before := d.Host("salon").Definition
		paths := []string{"", "/page", "/hours", "/policies", "/file", "/resource?id=ana"}
		for _, part := range []string{"", "/prices", "/addons", "/gaps", "/timetable", "/hours", "/parties", "/questions"} {
			paths = append(paths, "/service"+part+"?id=cut")
		}
		for _, path := range paths {
			d.save(path).says(200, "Saved")
			wantSame(t, before, d.Host("salon").Definition)
			if languages == "" && !strings.Contains(path, "questions") {
				d.owner.get(d.settings + path).hides("<summary>In other languages")
			}
		}
		definition := must(d.api.Definition(t.Context()))
		for _, again := range []deskapi.Definition{{Text: definition.Text}, {File: definition.File}} {
			must(d.api.Redefine(t.Context(), again))
			wantSame(t, before, d.Host("salon").Definition)
		}
	}
}

func TestTranslatingAtTheDesk(t *testing.T) {
	d := newMenuDesk(t, translatedShop)
	d.owner.get(d.settings+"/service?id=cut").says(200, "Name (Français, fr-CA)", `value="Coupe"`)
	for _, step := range [][]string{
		{"/page", "translations.pt.description", "Cortes.", "translations.fr.description", ""},
		{"/policies", "policies.cancellation.translations.pt", "Avise antes."},
		{"/resource?id=ana", "translations.pt.description", "Colorista"},
		{"/service?id=cut", "translations.pt.name", "Corte", "translations.pt.category", "Cabelo", "policies.cancellation", ""},
		{"/service", "name", "Trim", "duration", "15m", "categories", "hair", "translations.pt.name", "Aparar"},
		{"/service/addons?id=cut", "addons-0.translations.pt", "Lavagem", "addons-1", "Gloss", "addons-1.translations.fr-CA", "Brillance"},
		{"/service/questions?id=cut", "questions-0.translations.pt.options", "Curto\r\nLongo\r\n"},
	} {
		d.save(step[0], step[1:]...).says(200, "Saved")
	}
	h, cut := d.Host("salon"), d.service("cut")
	wantSame(t, host.Translations[string]{"pt": "Cortes.", "it": "Tagli e colori."}, h.Descriptions)
	wantSame(t, host.Translations[string]{"fr": "Prévenez la veille.", "it": "Un giorno prima.", "pt": "Avise antes."}, cut.Cancellation.Translations)
	wantSame(t, "Colorista", h.Resource("ana").Translations["pt"].Description)
	wantSame(t, host.Translation{Name: "Corte", Category: "Cabelo"}, cut.Translations["pt"])
	wantSame(t, cut.Categories[:1], d.service("trim").Categories)
	wantSame(t, "Aparar", d.service("trim").Translations["pt"].Name)
	wantSame(t, []string{"Lavagem", "Brillance"}, []string{cut.Addons[0].Translations["pt"], cut.Addons[1].Translations["fr-CA"]})
	wantSame(t, []string{"Curto", "Longo"}, cut.Questions[0].Translations["pt"].Options)

	back := d.save("/service/questions?id=cut", "questions-0.options", "Short\nLong\nNone", "questions-0.translations.pt.options", "").says(400, "give as many", `class="translations" open`)
	wantSame(t, "questions-0.translations.fr.options questions-0.translations.it.options", back.marked())
}
