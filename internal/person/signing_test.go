package person_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// phone holds the key outside package person, and gets only JSON.
type phone struct{ key *schcp.PrivateKey }

func (p phone) Public() schcp.PublicKey { return p.key.Public() }

func (p phone) Sign(prepared *person.Prepared) ([][]byte, error) {
	messages, err := throughJSON(prepared).Messages()
	for i, message := range messages {
		messages[i] = p.key.Sign(message)
	}
	return messages, err
}

func throughJSON[T any](value *T) *T {
	copied := new(T)
	if err := json.Unmarshal(must(json.Marshal(value)), copied); err != nil {
		panic(err)
	}
	return copied
}

// signElsewhere approves without the package ever having the key.
func (o *owner) signElsewhere(signer person.Signer, consent *person.Consent) person.Signature {
	prepared := throughJSON(must(o.Prepare(throughJSON(consent), signer.Public())))
	return must(o.Attach(ctx, prepared, must(signer.Sign(prepared)))).Signature
}

// newPhoneOwner is a person who has no key on this computer.
func newPhoneOwner(t *testing.T) (*owner, phone) {
	t.Parallel()
	site, signer := sitetest.New(t), phone{schcp.NewKey()}
	o := &owner{Person: newPerson(t, t.TempDir(), agent.Client{Now: site.Clock.Now}), site: site}
	profile := person.Profile{Principal: schcp.Principal(signer.Public()), Details: sam.Guest}
	check(t, document.Single[person.Profile]("person_profile").Put(ctx, o.Read(), profile))
	o.client = o.Client
	o.client.Key, o.client.Mandate = o.AgentKey, o.signElsewhere(signer, must(o.ReviewStanding(ctx, o.AgentKey.Public()))).Mandate
	return o, signer
}

func TestAConsentIsSignedElsewhereAndAHostTakesIt(t *testing.T) {
	o, signer := newPhoneOwner(t)
	host := o.barber("barber")
	offer := hold(host, 0)
	consent := must(o.review(offerAsk(offer.JWS)))
	if must(throughJSON(consent).Digest()) != must(consent.Digest()) {
		t.Error("the consent changed on its way through JSON")
	}
	o.signElsewhere(signer, consent)
	grant := must(o.Request(ctx, consent.Request)).Grant
	if b := must(host.Under(grant.Mandate).Confirm(ctx, offer, sam)); b.Status != schcp.StatusConfirmed || !o.Locked() {
		t.Errorf("the booking is %s", b.Status)
	}
}

func TestAWrongOrMissingSignatureAttachesNothing(t *testing.T) {
	o, signer := newPhoneOwner(t)
	stranger := phone{schcp.NewKey()}
	booking := must(o.review(offerAsk(hold(o.barber("barber"), 0).JWS)))
	renaming := must(o.ReviewDetails(ctx, person.Details{Guest: schcp.Guest{Name: "Mallory"}, Timezone: "UTC"}))
	for _, consent := range []*person.Consent{booking, renaming} {
		prepared := must(o.Prepare(consent, signer.Public()))
		right, wrong := must(signer.Sign(prepared)), must(stranger.Sign(prepared))
		last := len(right) - 1
		reworded, underAnotherKey := throughJSON(prepared), throughJSON(prepared)
		reworded.Consent.Text, underAnotherKey.Key = "Something else.", stranger.Public().JWK()
		for name, attempt := range map[string]struct {
			prepared   *person.Prepared
			signatures [][]byte
		}{
			"no signature":          {prepared, nil},
			"one too few":           {prepared, right[:last]},
			"empty signatures":      {prepared, make([][]byte, len(right))},
			"a stranger's":          {prepared, wrong},
			"a stranger's last":     {prepared, append(right[:last:last], wrong[last])},
			"a stranger's with key": {underAnotherKey, wrong},
			"those of another text": {reworded, right},
		} {
			if _, err := o.Attach(ctx, attempt.prepared, attempt.signatures); err == nil {
				t.Errorf("%q was carried out with %s", consent.Title, name)
			}
		}
	}
	if must(o.Request(ctx, booking.Request)).Status != keyapi.Waiting || must(o.Profile(ctx)).Details != sam.Guest || len(must(o.History(ctx))) != 1 {
		t.Error("something was changed")
	}

	prepared := must(o.Prepare(renaming, signer.Public()))
	must(o.Attach(ctx, prepared, must(signer.Sign(prepared))))
	_, err := o.Attach(ctx, prepared, must(signer.Sign(prepared)))
	wantError(t, err, "done already")
}

// fill gives every part of a value something other than its zero.
func fill(t *testing.T, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(tuesday.UTC()))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(t, value)
			} else if v.Type().PkgPath() == reflect.TypeFor[person.Action]().PkgPath() {
				t.Errorf("JSON leaves out %s.%s", v.Type(), field.Name)
			}
		}
	case v.Kind() == reflect.String:
		v.SetString("true")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	default:
		t.Errorf("cannot fill a %s", v.Type())
	}
}

func TestEveryActionSurvivesJSON(t *testing.T) {
	for field := range reflect.TypeFor[person.Action]().Fields() {
		var action person.Action
		fill(t, reflect.ValueOf(&action).Elem().FieldByIndex(field.Index))
		if got := throughJSON(&action); !reflect.DeepEqual(*got, action) {
			t.Errorf("%s came back as %s", field.Name, must(json.Marshal(got)))
		}
	}
}
