module outrigger/e2e

go 1.26.8

require outrigger v0.0.0

replace outrigger => ../
