claims:
  single_valued: [headquartered_in]
  aliases: {New York: [NYC]}
