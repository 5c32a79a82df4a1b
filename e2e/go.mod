module outrigger/e2e

go 1.26.8

require outrigger v0.0.0

require github.com/google/jsonschema-go v0.4.3

replace outrigger => ../
