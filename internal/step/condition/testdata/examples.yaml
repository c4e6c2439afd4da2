- condition:
    cases:
      - {if: "$.secrets.KEY == ''", next: [RESOLVE_ERROR]}
      - {if: "len($.secrets.KEY) > 0", next: [RESOLVE_SUCCESS]}
    else: [RESOLVE_ERROR]
