"""The one loop for shoppers and staff: prompt, skills, tools, refs and cards."""
