package page

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
)

// chooseZone takes the zone that the request names, or else the one that the browser chose last.
func (v *visit) chooseZone() {
	if zone := host.LoadZone(localtime.ZoneName(v.form.Get("tz"))); zone != nil {
		v.zone = zone
		v.setCookie(zoneCookie, zone.String(), 0)
	} else {
		v.zone = host.LoadZone(localtime.ZoneName(v.cookie(zoneCookie)))
	}
	// A zone that we do not know still counts as an answer, or the script would ask for ever.
	v.zoneKnown = v.zone != nil || v.form.Has("tz") || v.r.Method != http.MethodGet
	if v.zone == nil || v.zoneName() == localtime.ZoneName(v.h.Timezone) {
		v.zone = v.h.Zone
	}
}

// inZone adds the zone to an address's query, for a browser that keeps no cookies.
func (v *visit) inZone(query url.Values) url.Values {
	if v.form.Has("tz") {
		query.Set("tz", v.zoneName())
	}
	return query
}

// commonZones are offered without JavaScript, which adds the rest.
var commonZones = strings.Fields(`Africa/Cairo Africa/Johannesburg Africa/Lagos Africa/Nairobi
	America/Anchorage America/Argentina/Buenos_Aires America/Bogota America/Chicago America/Denver America/Halifax
	America/Los_Angeles America/Mexico_City America/New_York America/Phoenix America/Santiago America/Sao_Paulo America/St_Johns
	Asia/Bangkok Asia/Dhaka Asia/Dubai Asia/Jerusalem Asia/Karachi Asia/Kathmandu Asia/Kolkata Asia/Riyadh Asia/Seoul
	Asia/Shanghai Asia/Singapore Asia/Tehran Asia/Tokyo Australia/Adelaide Australia/Brisbane Australia/Perth Australia/Sydney
	Europe/Athens Europe/Berlin Europe/Istanbul Europe/Kyiv Europe/London Europe/Moscow Europe/Paris Pacific/Auckland Pacific/Honolulu UTC`)

// otherZones lists those to choose from beside the host's, by city.
func (v *visit) otherZones() []string {
	zones := append(slices.Clone(commonZones), localtime.ZoneName(v.zoneName()))
	slices.SortFunc(zones, func(a, b string) int { return strings.Compare(localtime.ZoneCity(a), localtime.ZoneCity(b)) })
	return slices.DeleteFunc(slices.Compact(zones), func(name string) bool { return name == localtime.ZoneName(v.h.Timezone) })
}
