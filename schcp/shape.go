package schcp

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// shape is what a Go type may look like as JSON. Decode follows it and Schema
// prints it, so neither can drift from the types or from the other.
type shape struct {
	kind shapeKind
	// name is an object's name in the schema.
	name   string
	fields []field
	byName map[string]int
	// required has a bit for each of fields.
	required uint64
	// open objects skip members that they do not know.
	open bool
	// fromGuest objects are refused if they hold payment data.
	fromGuest bool
	elem      *shape
	format    format
	enum      []string
	// min and max bound a number, or the length of a list or a string.
	min, max int64
}

type field struct {
	name  string
	index []int
	shape *shape
}

type shapeKind int

const (
	objectShape shapeKind = iota
	listShape
	dictionaryShape
	stringShape
	integerShape
	booleanShape
	timeShape
	durationShape
	moneyShape
	lengthShape
)

const (
	maxItems   = 1000
	maxInteger = 1_000_000
	maxSeconds = 253402300799 // the last second of the year 9999
)

// leaves are the types whose JSON does not follow from their Go kind.
var leaves = map[reflect.Type]shapeKind{
	reflect.TypeFor[time.Time](): timeShape,
	reflect.TypeFor[Duration]():  durationShape,
	reflect.TypeFor[Money]():     moneyShape,
	reflect.TypeFor[Length]():    lengthShape,
}

// enums lists the values of each type that has only a few.
var enums = []any{
	[]Code{CodeInvalidRequest, CodeUnauthenticated, CodeOutsideMandate, CodeNotPermitted, CodeNotFound,
		CodeSlotUnavailable, CodeConflict, CodeLimited, CodeInternal, CodeUnavailable},
	[]HostKind{KindBusiness, KindPerson},
	[]Confirmation{ConfirmationInstant, ConfirmationHostApproval},
	[]Access{AccessPublic, AccessContacts},
	[]ClosedMandate{ClosedMandateNever, ClosedMandateAlways},
	[]PlaceKind{PlaceHost, PlaceGuest, PlaceElsewhere},
	[]HoldStatus{HoldActive, HoldBooked, HoldReleased, HoldExpired},
	[]WaitlistStatus{WaitlistWaiting, WaitlistOffered, WaitlistBooked, WaitlistLeft, WaitlistExpired},
	[]Answers{AnswersAny, AnswersPerson},
	[]Role{RoleAttendee, RoleInvitee},
	[]ParticipantStatus{ParticipantPending, ParticipantAccepted, ParticipantDeclined},
	[]Status{StatusPendingHost, StatusTentative, StatusConfirmed, StatusDeclined, StatusExpired,
		StatusCancelled, StatusCompleted, StatusNoShow},
	[]Side{SideGuest, SideHost},
	[]AnsweredBy{ByHost, ByPerson, ByRule},
	[]Decision{DecisionAccepted, DecisionDeclined, DecisionCountered},
	[]Approved{ApprovedOffer, ApprovedContract, ApprovedLimits},
	[]ConsentMode{HumanPresent, HumanNotPresent},
	[]Action{ActionRead, ActionHold, ActionBook, ActionCancel, ActionMeet},
	weekdays,
}

// enumOf returns nil for a type that is not among the enums.
func enumOf(t reflect.Type) (texts []string) {
	for _, enum := range enums {
		if values := reflect.ValueOf(enum); values.Type().Elem() == t {
			for _, value := range values.Seq2() {
				texts = append(texts, value.String())
			}
		}
	}
	return texts
}

// The messages, by who writes them. The schema has these and all that they hold.
var (
	guestMessages = []any{
		AvailabilityRequest{}, HoldRequest{}, HoldBatchRequest{}, ConfirmRequest{}, CancelRequest{}, ChangeOfferRequest{},
		ProposalResponse{}, ParticipantAnswer{}, CommitRequest{}, MeetingRevisionRequest{}, WithdrawRequest{},
		WaitlistRequest{}, RevocationRequest{}, EmptyRequest{}, MeetingClaims{},
	}
	otherMessages = []any{
		Discovery{}, OperatorDocument{}, AvailabilityResponse{}, Hold{}, HoldBatch{}, BookingResponse{}, BookingList{},
		WaitlistEntry{}, Refusal{}, WebhookEvent{}, Revocation{}, ClaimRequest{}, ClaimResponse{}, Evidence{},
		OfferClaims{}, ReceiptClaims{}, MandateClaims{}, SDMandateClaims{}, RuleClaims{}, AcceptanceClaims{},
		GrantClaims{}, RevocationClaims{},
	}
	// openObjects are the parts of the unsigned documents, to which a host may add.
	openObjects = []any{
		Discovery{}, HostInfo{}, Policies{}, Service{}, Operator{}, OperatorDocument{}, OperatedHost{},
		Level{}, PartyLength{}, Addon{}, ServiceQuestion{}, CancellationTerms{},
	}
)

func among(samples []any, t reflect.Type) bool {
	return slices.ContainsFunc(samples, func(sample any) bool { return reflect.TypeOf(sample) == t })
}

var objectShapes sync.Map

func shapeOfObject(t reflect.Type) *shape {
	if known, ok := objectShapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{name: t.Name(), byName: map[string]int{}, open: among(openObjects, t), fromGuest: among(guestMessages, t)}
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous || !f.IsExported() || f.Tag.Get("json") == "-" {
			continue
		}
		name, optional, _ := strings.Cut(f.Tag.Get("json"), ",")
		if optional == "" {
			s.required |= 1 << len(s.fields)
		}
		s.byName[name] = len(s.fields)
		s.fields = append(s.fields, field{name: name, index: f.Index, shape: shapeOf(f.Type, parseBounds(f.Tag.Get("is")))})
	}
	objectShapes.Store(t, s)
	return s
}

// bounds is a parsed "is" tag. On a list, nonempty and items are about the
// list, and the rest about what is in it.
type bounds struct {
	format          string
	enum            []string
	min, max, items int64
	nonempty        bool
}

func parseBounds(tag string) bounds {
	b := bounds{format: "line", items: maxItems}
	for option := range strings.SplitSeq(tag, ",") {
		name, value, _ := strings.Cut(option, "=")
		number, _ := strconv.ParseInt(value, 10, 64)
		switch name {
		case "":
		case "min":
			b.min = number
		case "max":
			b.max = number
		case "items":
			b.items = number
		case "nonempty":
			b.nonempty = true
		case "oneof":
			b.enum = strings.Split(value, "|")
		default:
			b.format = name
		}
	}
	return b
}

func shapeOf(t reflect.Type, b bounds) *shape {
	if kind, ok := leaves[t]; ok {
		return &shape{kind: kind}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem(), b)
	case reflect.Struct:
		return shapeOfObject(t)
	case reflect.Slice:
		s := &shape{kind: listShape, elem: shapeOf(t.Elem(), b), max: b.items}
		if b.nonempty {
			s.min = 1
		}
		return s
	case reflect.Map:
		return &shape{kind: dictionaryShape, elem: shapeOf(t.Elem(), b), max: b.items}
	case reflect.Bool:
		return &shape{kind: booleanShape}
	case reflect.Int:
		return &shape{kind: integerShape, min: b.min, max: maxInteger}
	case reflect.Int64:
		return &shape{kind: integerShape, min: b.min, max: maxSeconds}
	case reflect.String:
		return shapeOfString(t, b)
	}
	panic(fmt.Sprintf("schcp: %s cannot be part of a message", t))
}

func shapeOfString(t reflect.Type, b bounds) *shape {
	if t == reflect.TypeFor[Retention]() {
		b.format = "retention"
	}
	s := &shape{kind: stringShape, format: formats[b.format], enum: b.enum, max: b.max}
	if s.format.matches == nil {
		panic("schcp: unknown format " + b.format)
	}
	if s.enum == nil {
		s.enum = enumOf(t)
	}
	if s.max == 0 {
		s.max = int64(s.format.max)
	}
	return s
}
