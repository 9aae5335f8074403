package account_test

import "testing"

func TestAFormSentTwiceMakesOneTokenAndRevivesNone(t *testing.T) {
	w := newWorld(t)
	send := func(key string) (secret, id string) {
		secret, token, err := w.NewTokenOnce(w.ctx, key, "kim", "Till", false)
		if err != nil {
			t.Fatal(err)
		}
		return secret, token.ID
	}
	first, id := send("one form")
	again, _ := send("one form")
	other, _ := send("another")
	if all, err := w.Tokens(w.ctx); err != nil || len(all) != 2 || again != first || other == first {
		t.Fatalf("three forms gave %s, %s and %s, and left %v: %v", first, again, other, all, err)
	}
	if err := w.RevokeToken(w.ctx, id); err != nil {
		t.Fatal(err)
	}
	if later, _ := send("one form"); later == first {
		t.Error("a revoked token came back")
	}
}
