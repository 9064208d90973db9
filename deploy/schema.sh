#!/bin/sh
# Creates Temporal's two databases, or migrates them to the current schema. The SQL_* variables configure the connection.
set -eu

migrate_database() {
  temporal-sql-tool --database "$1" create-database
  temporal-sql-tool --database "$1" setup-schema --version 0.0
  temporal-sql-tool --database "$1" update-schema --schema-name "postgresql/v12/$2"
}

migrate_database temporal temporal
migrate_database temporal_visibility visibility
