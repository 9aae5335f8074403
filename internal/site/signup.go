package site

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/mail"
)

// OpenSignup lets anyone who confirms an e-mail address get a home, up to so many a day or,
// given zero, the default. Call it before serving, once the mail settings are in place.
func (s *Site) OpenSignup(ctx context.Context, perDay int) error {
	if s.Homes == nil {
		return errors.New("--open-signup needs --operator, the origin under which people get their homes")
	}
	if _, err := s.Mail.Settings(ctx); errors.Is(err, mail.ErrOff) {
		return errors.New("--open-signup needs a mail server to send its links: give --smtp and --smtp-from")
	} else if err != nil {
		return err
	}
	s.Homes.Admissions[home.BySignup] = &home.OpenSignup{Homes: s.Homes, PerDay: perDay, Send: s.Mail.SendNow}
	return nil
}
