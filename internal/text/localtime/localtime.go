// Package localtime writes times and zones as pages and mail show them. Text that
// is signed is worded by package schcp.
package localtime

import (
	"cmp"
	"strings"
)

// Renamed gives today's name for each zone that browsers still report by an old one.
var Renamed = map[string]string{
	"Africa/Asmera":         "Africa/Asmara",
	"America/Buenos_Aires":  "America/Argentina/Buenos_Aires",
	"America/Catamarca":     "America/Argentina/Catamarca",
	"America/Coral_Harbour": "America/Atikokan",
	"America/Cordoba":       "America/Argentina/Cordoba",
	"America/Godthab":       "America/Nuuk",
	"America/Indianapolis":  "America/Indiana/Indianapolis",
	"America/Jujuy":         "America/Argentina/Jujuy",
	"America/Louisville":    "America/Kentucky/Louisville",
	"America/Mendoza":       "America/Argentina/Mendoza",
	"Asia/Calcutta":         "Asia/Kolkata",
	"Asia/Katmandu":         "Asia/Kathmandu",
	"Asia/Rangoon":          "Asia/Yangon",
	"Asia/Saigon":           "Asia/Ho_Chi_Minh",
	"Atlantic/Faeroe":       "Atlantic/Faroe",
	"Europe/Kiev":           "Europe/Kyiv",
	"Pacific/Enderbury":     "Pacific/Kanton",
	"Pacific/Ponape":        "Pacific/Pohnpei",
	"Pacific/Truk":          "Pacific/Chuuk",
}

// ZoneName is today's name for an IANA zone.
func ZoneName(name string) string { return cmp.Or(Renamed[name], name) }

// ZoneCity is what people call an IANA zone, such as "New York".
func ZoneCity(name string) string {
	// These names have the opposite of the usual sign.
	if offset, ok := strings.CutPrefix(name, "Etc/GMT"); ok {
		return "UTC" + strings.NewReplacer("+", "-", "-", "+").Replace(offset)
	}
	name = ZoneName(name)
	return strings.ReplaceAll(name[strings.LastIndexByte(name, '/')+1:], "_", " ")
}
