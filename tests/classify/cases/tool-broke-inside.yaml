fires:
  its own table is missing:
    steps: [[list_hives, {}, "OperationalError: no such table: hives"]]
    want: {subtype: server_error, blame: environment, evidence: hives}
  its own import fails:
    steps: [[render_label, {text: Honey}, "ModuleNotFoundError: No module named 'barcode'"]]
    want: {subtype: server_error, evidence: barcode}
does_not_fire:
  the query names the table:
    steps: [[run_sql, {query: SELECT * FROM hivez}, "OperationalError: no such table: hivez"]]
    want: {category: resolution}
  an argument names the table:
    steps: [[describe_table, {table: hivez}, "OperationalError: no such table: hivez"]]
    want: {category: resolution}
