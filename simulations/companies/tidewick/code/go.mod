module example.com/tidewick/lockers

go 1.22
