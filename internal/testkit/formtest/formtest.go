// Package formtest reads pages and fills in their forms, for tests that need no real browser.
package formtest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Text returns what an element says, with single spaces.
func Text(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode && d.Parent.Data != "style" && d.Parent.Data != "script" {
			text.WriteString(d.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// Attribute returns an attribute's value; empty if there is none.
func Attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// Find returns the first element of some kinds that is labelled with these words,
// or whose text starts with them; nil if there is none.
func Find(root *html.Node, words string, elements ...string) *html.Node {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && slices.Contains(elements, n.Data) && (strings.HasPrefix(Text(n), words) || Attribute(n, "aria-label") == words) {
			return n
		}
	}
	return nil
}

// Form is a form as one of its buttons would send it.
type Form struct {
	Element *html.Node
	Action  string
	Values  url.Values
}

// Fill returns a button's form, with every box in it ticked and the radio buttons as they are. Typed has names and values in turn.
func Fill(button *html.Node, typed ...string) Form {
	form, values := button, url.Values{}
	for form.Data != "form" {
		form = form.Parent
	}
	for n := range form.Descendants() {
		unchosen := Attribute(n, "type") == "radio" && !has(n, "checked")
		if name := Attribute(n, "name"); name != "" && (n.Data != "button" || n == button) && !unchosen {
			values.Set(name, valueOf(n))
		}
	}
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	return Form{form, cmp.Or(Attribute(button, "formaction"), Attribute(form, "action")), values}
}

func has(n *html.Node, attribute string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == attribute })
}

func valueOf(field *html.Node) string {
	switch field.Data {
	case "textarea":
		if field.FirstChild != nil {
			return field.FirstChild.Data
		}
	case "select":
		chosen := field.FirstChild
		for option := range field.ChildNodes() {
			if has(option, "selected") {
				chosen = option
			}
		}
		field = chosen
	}
	return Attribute(field, "value")
}
