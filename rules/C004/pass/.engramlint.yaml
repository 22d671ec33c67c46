claims:
  single_valued: [headquartered_in]
