// Package httpapi is what the kiosks call.
package httpapi

import (
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"example.com/tidewick/lockers/internal/codes"
	"example.com/tidewick/lockers/internal/doors"
	"example.com/tidewick/lockers/internal/sms"
	"example.com/tidewick/lockers/internal/store"
)

type API struct {
	DB    *sql.DB
	Doors doors.Client
	SMS   sms.Client
}

func (api API) Routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /lockers/{locker}/deposit", api.deposit)
	mux.HandleFunc("POST /lockers/{locker}/pickup", api.pickup)
	return mux
}

func (api API) deposit(w http.ResponseWriter, r *http.Request) {
	parcel := store.Parcel{Locker: r.PathValue("locker")}
	if err := json.NewDecoder(r.Body).Decode(&parcel); err != nil {
		http.Error(w, "send door, carrier and phone", http.StatusBadRequest)
		return
	}
	code, err := codes.New()
	if err == nil {
		err = store.Deposit(r.Context(), api.DB, parcel, codes.Hash(parcel.Locker, code))
	}
	if err == nil {
		err = api.SMS.Send(r.Context(), parcel.Phone, "Your parcel has arrived. Code: "+code)
	}
	answer(w, err)
}

func (api API) pickup(w http.ResponseWriter, r *http.Request) {
	locker := r.PathValue("locker")
	door, err := store.Collect(r.Context(), api.DB, locker, codes.Hash(locker, r.FormValue("code")))
	if err == nil {
		err = api.Doors.Open(r.Context(), locker, door)
	}
	answer(w, err)
}

func answer(w http.ResponseWriter, err error) {
	switch {
	case err == nil:
		w.WriteHeader(http.StatusNoContent)
	case errors.Is(err, store.ErrNoParcel):
		http.Error(w, err.Error(), http.StatusNotFound)
	default:
		log.Print(err)
		http.Error(w, "try again", http.StatusServiceUnavailable)
	}
}
