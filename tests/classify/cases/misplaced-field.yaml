fires:
  wrapped in a body:
    steps: [[create_ticket, {body: {title: Leak}}, {error: title is required}]]
    want: {subtype: wrong_nesting, field: body.title}
  flat where it should be nested:
    steps: [[ship_parcel, {postcode: "0150"}, {error: "Missing required field: address.postcode"}]]
    want: {subtype: wrong_nesting, field: postcode}
does_not_fire:
  absent at every depth:
    steps: [[create_ticket, {body: {text: Leak}}, {error: title is required}]]
    want: {subtype: missing_field}
  one item of a list lacks it:
    steps: [[order_parts, {items: [{sku: A1, quantity: 2}, {sku: B2}]}, {error: quantity is required}]]
    want: {subtype: missing_field}
