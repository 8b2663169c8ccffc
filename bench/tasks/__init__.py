"""What a campaign, its contenders and its report share: what is to be measured, and the records of it."""
