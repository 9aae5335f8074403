package site_test

import (
	"bytes"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// damagedCopy returns a copy of a site with one booking, changed by damage, and that booking's id.
func damagedCopy(t *testing.T, damage func(db *sql.DB, path string)) (copied store.Options, booking string) {
	original := storetest.SQLite(t)
	s := sitetest.NewWith(t, sitetest.Config{Database: original})
	booked := must(newGuest(s, s.Client).book(t.Context(), s.Apply("salon", salon), 10))
	copied.Dir = t.TempDir()
	path := filepath.Join(copied.Dir, "pencil.db")
	source := must(sql.Open("sqlite", filepath.Join(original.Dir, "pencil.db")))
	must(source.Exec(`VACUUM INTO ?`, path))
	db := must(sql.Open("sqlite", path))
	damage(db, path)
	check(t, errors.Join(source.Close(), db.Close()))
	return copied, booked.ID
}

func overwriteRecordsPage(db *sql.DB, path string) {
	var page int
	must(0, db.QueryRow(`SELECT rootpage FROM sqlite_schema WHERE name = 'records'`).Scan(&page))
	content := must(os.ReadFile(path))
	copy(content[(page-1)*4096:], bytes.Repeat([]byte{0xAB}, 4096))
	must(0, os.WriteFile(path, content, 0o600))
}

func garbleRecords(db *sql.DB, _ string) {
	must(db.Exec(`UPDATE records SET body = CAST(substr(body, 1, 100) || zeroblob(100) AS BLOB)`))
}

func TestARequestThatMeetsDamageEndsReadiness(t *testing.T) {
	for name, damage := range map[string]func(*sql.DB, string){"a page": overwriteRecordsPage, "a body": garbleRecords} {
		t.Run(name, func(t *testing.T) {
			database, booking := damagedCopy(t, damage)
			s := sitetest.NewWith(t, sitetest.Config{Database: database})
			want(t, s.Client, s.URL("salon")+"/readyz", "ready")
			desk := s.Engine.Desk(must(s.Engine.Host(t.Context(), must(s.Engine.Hosts(t.Context()))[0])))
			if _, err := desk.Booking(t.Context(), booking); !errors.Is(err, engine.ErrDamaged) {
				t.Errorf("the desk got %v", err)
			}
			response := must(s.Client.Get(s.URL("salon") + "/readyz"))
			check(t, response.Body.Close())
			if response.StatusCode != http.StatusServiceUnavailable {
				t.Errorf("/readyz gave %d", response.StatusCode)
			}
		})
	}
}

// logLines passes on each line of a log that there is room for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestAServerFindsDamageThatNoRequestHasMet(t *testing.T) {
	t.Parallel()
	database, _ := damagedCopy(t, overwriteRecordsPage)
	lines := make(logLines, 100)
	s := sitetest.NewWith(t, sitetest.Config{Database: database, Background: true, Options: func(o *site.Options) {
		o.Log = slog.New(slog.NewTextHandler(lines, nil))
	}})
	for line := ""; !strings.Contains(line, `level=ERROR msg="the database is damaged`) || !strings.Contains(line, "pencil restore"); {
		select {
		case line = <-lines:
		case <-time.After(time.Minute):
			t.Fatal("the damage was not logged")
		}
	}
	want(t, s.Client, s.URL("salon")+"/readyz", "the database is damaged")
}
