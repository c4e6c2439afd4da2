name: Refund
description: Asks for a customer and an amount, and sends the refund to your shop. Operators can run it, and cannot change it.
operators: true
inputs:
  - {name: customer, type: text, label: Customer, description: The id that the shop knows them by., required: true}
  - {name: amount, type: number, label: Amount, required: true, min: 0.01, max: 500}
  - {name: reason, type: choice, label: Reason, required: true, choices: [damaged, late, other]}
  - {name: notify, type: boolean, label: Email the customer, default: true}
steps:
  - id: send
    name: Send the refund
    http:
      method: POST
      url: ""
      json:
        customer: "{{ $.inputs.customer }}"
        amount: "{{ $.inputs.amount }}"
        reason: "{{ $.inputs.reason }}"
        notify: "{{ $.inputs.notify }}"
